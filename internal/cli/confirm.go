package cli

import (
	"bufio"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "do not ask first")
}

// confirm returns nil if yes is set, or if the person agrees to an action such as "delete 3 schedules".
func (c *invocation) confirm(ctx context.Context, yes bool, action string) error {
	if yes {
		return nil
	}
	if !c.interactive {
		return refuse("this would %s, and there is no terminal to ask on; pass --yes to go ahead", action)
	}
	c.notes.Printf("%s%s? [y/N] ", strings.ToUpper(action[:1]), action[1:])
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.in).ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("not confirmed, so nothing was changed")
		}
		return nil
	}
}
