from eigendigit.cli.app import main

main()
