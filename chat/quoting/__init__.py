"""The built-in answerer's parts: it cuts passages into blocks, judges them, decides, and quotes the best."""
