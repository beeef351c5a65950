'acme'
