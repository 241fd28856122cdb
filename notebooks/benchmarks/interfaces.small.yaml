large: 2000
years: 2
notebooks: 2_logistic
