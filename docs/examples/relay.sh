#!/bin/sh
# An analyst, a builder and a reviewer pass a checked file along. Run it in an empty folder.
# Each agent is a shell script that reads its brief; give --host codex or --host claude for real ones.
set -eu
mkdir project agents work
top=$PWD

cat >agents/steward.sh <<'END'
yomp delegation start review --purpose "Get a reviewed price list" >/dev/null
echo "I have asked the reviewer. The result will come back here."
END
cat >agents/reviewer.sh <<'END'
id=$(yomp delegation start build --purpose "Build prices.txt" --operation-id build-1 --format json | sed 's/.*"request_id":"\([^"]*\)".*/\1/')
yomp delegation wait "$id" >/dev/null
yomp delegation read "$id" --output prices.txt >review.txt
echo "Reviewed: $(cat review.txt)"
END
cat >agents/builder.sh <<'END'
brief=$(cat)
id=$(yomp delegation start analyse --purpose "Find the price" --operation-id analyse-1 --format json | sed 's/.*"request_id":"\([^"]*\)".*/\1/')
yomp delegation wait "$id" >/dev/null
case $brief in
*"in euros"*) echo "$(yomp delegation read "$id" --output price.txt) euros" >prices.txt ;;
*) echo "$YOMP_TURN_ID" >turn; sleep 60 ;; # it would have used dollars
esac
echo Built.
END
echo 'echo 42 >price.txt; echo "It is 42."' >agents/analyst.sh

cd project
git init -q
yomp goal create "Publish a price list" --goal-id prices
grant() { # binding, Agent, who may ask, output, check
	mkdir "$top/work/$2"
	yomp delegation grant "$1" --agent "$2" --requester "$3" --output "$4" --check "$5" \
		--workspace "$top/work/$2" --agent-cmd "sh '$top/agents/$2.sh'" >/dev/null
}
grant analyse analyst builder price.txt 'grep -qx "[0-9][0-9]*" price.txt'
grant build builder reviewer prices.txt 'grep -q "^42 " prices.txt'
grant review reviewer steward review.txt 'grep -q "42 euros" review.txt'

yomp chat "Get me a reviewed price list" --agent-cmd "sh '$top/agents/steward.sh'"

# The owner corrects the builder while it works.
until test -s "$top/work/builder/turn"; do sleep 0.1; done
yomp turn steer "$(cat "$top/work/builder/turn")" "Give the price in euros."

yomp delegation wait "$(yomp inbox status --query 'reviewed price list' | head -n 1 | cut -d ' ' -f 1)" >/dev/null
yomp chat show "$(yomp chat list | head -n 1 | cut -d ' ' -f 1)"
