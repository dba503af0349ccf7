package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"yomp/internal/model"
)

func TestEachTokenIsCountedOnce(t *testing.T) {
	want := model.Tokens{Input: 70, CacheRead: 30, Output: 15}
	for agent, usage := range map[string]sdk.Usage{
		"all apart":   {InputTokens: 70, OutputTokens: 10, TotalTokens: 115},
		"all within":  {InputTokens: 100, OutputTokens: 15, TotalTokens: 115},
		"cache apart": {InputTokens: 70, OutputTokens: 15, TotalTokens: 115},
		"gemini-cli":  {InputTokens: 100, OutputTokens: 10, TotalTokens: 110},
	} {
		usage.CachedReadTokens, usage.ThoughtTokens = new(int64(30)), new(int64(5))
		if got := tokens(usage, agent); got != want {
			t.Errorf("%s: got %+v, want %+v", agent, got, want)
		}
	}
}

func TestPermissionIsNeverLasting(t *testing.T) {
	options := []sdk.PermissionOption{{OptionId: "always", Kind: sdk.PermissionOptionKindAllowAlways}}
	if got := choose(options, false); got.Cancelled == nil {
		t.Errorf("chose %+v", got.Selected)
	}
}
