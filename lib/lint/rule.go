package lint

import (
	"loopbook/internal/lists"
	"loopbook/lib/lint/internal/rules"
)

// A Rule is one kind of finding.
type Rule struct {
	// ID names the rule in reports, in suppression comments and in the manual.
	ID       string `display:"Rule,code"`
	Severity Severity
	Summary  string
}

// Rules lists every rule.
func Rules() []Rule {
	return lists.Map(rules.All, func(rule *rules.Rule) Rule { return Rule{rule.ID, Severity(rule.Severity), rule.Summary} })
}
