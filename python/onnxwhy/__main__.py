from onnxwhy._launcher import main

main()
