from logtopics.cli.main import main

main()
