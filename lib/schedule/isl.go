package schedule

import (
	"fmt"

	"loopbook/lib/schedule/internal/isl"
)

// ISL returns the version and the place of the libisl that scheduling uses, or says how to install one.
func ISL() (string, error) {
	library, err := isl.Load()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, from %s", library.Version, library.Path), nil
}
