from geoml.cli.app import main

main()
