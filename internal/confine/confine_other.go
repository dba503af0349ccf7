//go:build !linux && !darwin

package confine

func mechanism() string { return "" }

func (Box) wrap(args []string) []string { return args }
