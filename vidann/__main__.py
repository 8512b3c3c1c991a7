from vidann.cli import main

main()
