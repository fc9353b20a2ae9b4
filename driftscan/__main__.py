from driftscan.cli import main

main()
