package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/base/figure"
	"github.com/sluice/sluice/internal/storage/store"
	"github.com/sluice/sluice/internal/tools/backend"
	"github.com/sluice/sluice/internal/tools/render"
)

func init() {
	register(newBackupCommand)
	register(newRestoreCommand)
}

func newBackupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all models, with their versions, to one file",
		Long: `Write every model, with its versions, producers, inbox and history, to one file, or
with - to standard output. Learning and scoring go on meanwhile. Keep the file private:
an inbox and a history hold text, and a dictionary can recover that of other examples.`,
		Example: `  sluice backup sluice.tar
  sluice backup - --server prod:7420 | zstd > sluice.tar.zst`,
		GroupID: groupOperate,
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dir, err := a.dataDir(); a.server == "" && err == nil {
				if _, err := os.Stat(dir); err != nil { // or a slip would replace a good backup with an empty one
					return fmt.Errorf("%w; name the data folder with --data", err)
				}
			}
			b, err := a.backend(cmd.Context(), backend.Read)
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			err = writeBinary(args[0], "a backup", store.BackupMagic, func(w io.Writer) error { return b.Backup(ctx, w) })
			if err != nil || args[0] == "-" {
				return err
			} else if a.json {
				return render.WriteJSON(os.Stdout, map[string]string{"file": args[0]})
			}
			notef("Wrote a backup to %s.", args[0])
			return nil
		},
	}
}

func newRestoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back the models of a backup",
		Long: `Add the models of a backup, with their versions and producers, from a file or with
- from standard input. Nothing changes if the backup is damaged, or if one of its
models exists already. To return one model to a version, see 'sluice rollback'.`,
		Example: "  sluice restore sluice.tar --data /var/lib/sluice",
		GroupID: groupOperate,
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openBinary(args[0])
			if errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("%w; to return a model to one of its versions, use `sluice rollback`", err)
			} else if err != nil {
				return err
			}
			defer file.Close()
			b, err := a.backend(cmd.Context(), backend.Write)
			if err != nil {
				return err
			}
			names, err := b.Restore(cmd.Context(), file)
			if err != nil {
				return fmt.Errorf("restoring %s: %w", file.Name(), err)
			}
			said := strings.TrimSuffix(figure.Counted(len(names), "model")+": "+strings.Join(names, ", "), ": ")
			return a.confirm(&sluicev1.RestoreResponse{Models: names}, "Restored %s.", said)
		},
	}
}
