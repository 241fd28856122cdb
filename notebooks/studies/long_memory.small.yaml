workers: 1
wells: 2
peers: false
