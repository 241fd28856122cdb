workers: 1
draws: 1
field_draws: 1
every: 9
