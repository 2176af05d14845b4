from fumehood.apps.cli.main import main

main()
