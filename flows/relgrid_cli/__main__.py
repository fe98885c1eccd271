from relgrid_cli.app import main

main()
