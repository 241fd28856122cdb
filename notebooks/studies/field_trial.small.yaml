workers: 1
draws: 1
peer_draws: 1
noise_draws: 2
thinnings: 1
folds: 2
peers: false
leave_out: [breast cancer, laser, Fulda flow, hymod flow, Seattle rain, Schwingbach head, Schwingbach humidity]
