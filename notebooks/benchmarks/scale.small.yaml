n: 30000
pair_rows: 4000
values: 500000
