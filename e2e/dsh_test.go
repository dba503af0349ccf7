//go:build dsh

package e2e

import "testing"

func TestRealDSHWorksThroughAGoal(t *testing.T) {
	h := newHosted(t, "dsh", wrongAnswer)
	// Its sandbox hides /tmp, where the tests' yomp is.
	h.sh(`mkdir ../bin && cp "$(command -v yomp)" ../bin`)
	workThroughAGoal(h, `env PATH="$PWD/../bin:$PATH" dsh --profile headless`)
}
