package lint

import "loopbook/lib/lint/internal/rules"

// A Rule is one kind of finding.
type Rule struct {
	// ID names the rule in reports, in suppression comments and in the manual.
	ID       string `display:"Rule,code"`
	Severity Severity
	Summary  string
}

// Rules lists every rule.
func Rules() []Rule {
	list := make([]Rule, len(rules.All))
	for i, rule := range rules.All {
		list[i] = Rule{rule.ID, Severity(rule.Severity), rule.Summary}
	}
	return list
}
