package commandline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// safetyFlags keep a command from acting. They are never taken as a value, even by a command that lacks them.
var safetyFlags = []string{"--dry-run", "--propose"}

// flagNamed returns the flag that a word names, or nil. A short flag counts only if
// it stands alone, since -march=native is more likely a value than -m with a value.
func flagNamed(flags *pflag.FlagSet, word string) *pflag.Flag {
	word, _, _ = strings.Cut(word, "=")
	if name, long := strings.CutPrefix(word, "--"); long {
		return flags.Lookup(name)
	}
	if len(word) == 2 && word[0] == '-' {
		return flags.ShorthandLookup(word[1:])
	}
	return nil
}

// refuseSwallowedFlags catches -m $EMPTY --dry-run, which would publish with the message --dry-run.
func refuseSwallowedFlags(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flagNamed(command.Flags(), value) != nil || slices.Contains(safetyFlags, value) {
				err = fmt.Errorf("--%s needs a value, but the flag %s follows it, so nothing was done; "+
					"is a variable empty?", flag.Name, value)
			}
		}
	})
	return err
}

// ParseWithText parses the words of a command that has DisableFlagParsing because it takes free text, such as -1 or
// -Xmx2g. Arguments 2 to last, counted from 1, may be such text. It sets the flags, and returns the arguments.
// A word that names one of the command's flags is that flag, unless it follows --.
func ParseWithText(command *cobra.Command, words []string, last int) (args []string, err error) {
	var flags []string
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag := flagNamed(command.Flags(), word)
		switch {
		case word == "--":
			args, i = append(args, words[i+1:]...), len(words)
		case flag != nil && flag.NoOptDefVal == "" && !strings.Contains(word, "=") && i+1 < len(words):
			flags, i = append(flags, word, words[i+1]), i+1
		case flag != nil, len(word) > 1 && word[0] == '-' && (len(args) == 0 || len(args) >= last):
			flags = append(flags, word)
		case slices.ContainsFunc(safetyFlags, func(safetyFlag string) bool {
			return levenshtein.ComputeDistance(word, safetyFlag) <= 2 && word[0] == '-'
		}):
			return nil, fmt.Errorf("%s looks like a misspelt flag, so nothing was done; "+
				"if it is the value, write -- before it", word)
		default:
			args = append(args, word)
		}
	}
	if err := command.Flags().Parse(flags); err != nil {
		return nil, command.FlagErrorFunc()(command, err)
	}
	if help, _ := command.Flags().GetBool("help"); help {
		return nil, pflag.ErrHelp
	}
	return args, nil
}
