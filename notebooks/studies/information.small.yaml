workers: 1
draws: 2
peers: false
