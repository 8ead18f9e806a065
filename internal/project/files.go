package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ScriptFiles lists the scripts in dir and below. Folders named lib, which are
// for require, are left out.
func ScriptFiles(dir string) ([]string, error) { return FilesEndingIn(dir, ".js") }

// FilesEndingIn is ScriptFiles for any kind of file.
func FilesEndingIn(dir, suffix string) (files []string, err error) {
	err = Walk(dir, []string{"lib"}, func(path, _ string) {
		if name := filepath.Base(path); name[0] != '.' && strings.HasSuffix(name, suffix) {
			files = append(files, path)
		}
	})
	return files, err
}

// Walk visits the files in dir and below, each with its path through no link. It
// leaves out hidden folders, node_modules and those named in skip, and follows a
// link to a folder only inside dir. It goes on past a folder that cannot be read.
func Walk(dir string, skip []string, visit func(path, target string)) error {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return err
	}
	w := walker{append(slices.Clip(skip), "node_modules"), visit}
	return w.walk(dir, []string{root})
}

type walker struct {
	skip  []string
	visit func(path, target string)
}

// walk takes the targets of the folders from the root down to dir.
func (w *walker) walk(dir string, targets []string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name, isDir := entry.Name(), entry.IsDir()
		path, target := filepath.Join(dir, name), filepath.Join(targets[len(targets)-1], name)
		if entry.Type()&fs.ModeSymlink != 0 {
			target, _ = filepath.EvalSymlinks(target) // one that leads nowhere is reported when it is read
			info, err := os.Stat(target)
			isDir = err == nil && info.IsDir()
		}
		if !isDir {
			w.visit(path, target)
			continue
		}
		inRoot, _ := filepath.Rel(targets[0], target)
		if name[0] != '.' && !slices.Contains(w.skip, name) && filepath.IsLocal(inRoot) && !slices.Contains(targets, target) {
			err = errors.Join(err, w.walk(path, append(targets, target)))
		}
	}
	return err
}
