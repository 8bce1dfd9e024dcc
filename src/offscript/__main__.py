from offscript.cli import main

main()
