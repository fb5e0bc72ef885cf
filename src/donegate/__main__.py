from donegate.cli import main

main()
