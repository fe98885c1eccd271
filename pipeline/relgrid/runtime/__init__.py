"""What any step needs: digests, files, locks, the cache, downloads, devices and the model hub."""
