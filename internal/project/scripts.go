package project

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// ScriptFiles lists the scripts in dir and below. Folders named lib, which are
// for require, node_modules and hidden files are left out.
func ScriptFiles(dir string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Base(path)
		switch {
		case err != nil:
			return err
		case filepath.Clean(path) == filepath.Clean(dir):
		case entry.IsDir() && (name == "lib" || name == "node_modules" || name[0] == '.'):
			return filepath.SkipDir
		case !entry.IsDir() && name[0] != '.' && strings.HasSuffix(name, ".js"):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}
