package research

func logFiles(p []string) ([]string, error) { return p, nil }
