. ./price.sh
status=0
expect() {
  if [ "$(price "$1")" = "$2" ]; then
    echo "ok    price $1"
  else
    echo "FAIL  price $1: want $2, got $(price "$1")"
    status=1
  fi
}
expect 1999 '$19.99'
expect 1205 '$12.05'
expect -250 '-$2.50'
exit $status
