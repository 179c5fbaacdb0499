package rules

// ParseAll lets tests outside the package list the rules.
var ParseAll = parseAll
