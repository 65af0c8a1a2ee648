from ragsite.console.cli import main

main()
