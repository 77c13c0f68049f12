from ptesim.cli import main

main()
