from ragsite.operations.cli import main

main()
