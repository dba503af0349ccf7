package schedule

// preset is a Schedule's defaults. Each has a command to watch, so a quiet day costs nothing.
func preset(name string) (cron string, action Action) {
	switch name {
	case "triage":
		return "0 9 * * *", Action{
			Todo: "Triage the latest changes", Priority: "P1",
			Body: "Read the commits below with git show, since your folder may lack them, and the Goal's open Todos. Look for regressions, missing tests and work that was left half done. " +
				"Add a Todo for each finding that has none, and fix nothing here. Then drop this Todo, with your findings as the note.",
			IfChanged: "git log --branches --remotes --oneline -n 20",
		}
	case "changelog":
		return "0 16 * * fri", Action{
			Todo: "Draft the changelog", Priority: "P3", WriteScope: []string{"CHANGELOG.md"},
			Body: "Bring the Unreleased section of CHANGELOG.md up to date with the commits below that it lacks. Read them with git show, since your folder may lack them. " +
				"Write for the project's users, in the file's own style, and leave out what they would not notice. Release nothing.",
			IfChanged: `git log HEAD --branches=yomp --oneline -n 20 -- . ":!CHANGELOG.md"`,
		}
	case "pull-requests":
		return "*/30 * * * *", Action{
			Todo: "Look at the pull requests that changed",
			Body: "Add a Todo for each open pull request that needs work within this Goal, and open a Gate for any that needs the owner. " +
				"Merge, approve and comment on nothing. Then drop this Todo, with what you saw as the note.",
			IfChanged: `gh pr list --limit 15 --json number,title,headRefOid,reviewDecision --jq ".[] | [.number, .headRefOid[:8], .reviewDecision, .title[:80]] | @tsv"`,
		}
	}
	return "", Action{}
}
