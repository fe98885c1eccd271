"""Every setting, once. Flags, TOML keys, flow parameters and Python keywords come from here."""
