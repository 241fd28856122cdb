size: 0.1
