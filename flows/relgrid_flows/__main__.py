from relgrid_flows.cli import main

main()
