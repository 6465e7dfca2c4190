-- The version of the product. The Makefile reads it here too.
return "0.1.0"
