// Patterns of paths, as gitignore(5) gives them. Like git's, they match bytes and not characters.

package main

import "strings"

// matchGlobPath matches a path part by part. A "**" stands for any number of folders.
func matchGlobPath(parts []string, path string) bool {
	var afterStar []string
	var starPath string
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case len(parts) > 1 && parts[0] == "**":
			parts = parts[1:]
			afterStar, starPath = parts, path
		case len(parts) > 0 && matchGlob(parts[0], name):
			parts, path = parts[1:], rest
		case afterStar == nil:
			return false
		default:
			_, starPath, _ = strings.Cut(starPath, "/")
			parts, path = afterStar, starPath
		}
	}
	return len(parts) == 0
}

// matchGlob matches one name. On a mismatch only the last star takes another byte, so no pattern is slow.
func matchGlob(glob, name string) bool {
	afterStar, starName, starred := "", "", false
	for name != "" {
		if strings.HasPrefix(glob, "*") {
			glob = glob[1:]
			afterStar, starName, starred = glob, name, true
			continue
		}
		matched, length := matchGlobByte(glob, name[0])
		switch {
		case matched:
			glob, name = glob[length:], name[1:]
		case !starred:
			return false
		default:
			starName = starName[1:]
			glob, name = afterStar, starName
		}
	}
	return strings.Trim(glob, "*") == ""
}

// matchGlobByte matches the first element of glob, and gives that element's length.
func matchGlobByte(glob string, c byte) (matched bool, length int) {
	switch {
	case glob == "":
		return false, 0
	case glob[0] == '[':
		return matchGlobClass(glob, c)
	case glob[0] == '\\':
		return len(glob) > 1 && glob[1] == c, 2
	}
	return glob[0] == '?' || glob[0] == c, 1
}

// matchGlobClass matches "[...]". One that is malformed takes the rest of glob and matches nothing.
func matchGlobClass(glob string, c byte) (matched bool, length int) {
	first := 1
	negated := strings.HasPrefix(glob, "[!") || strings.HasPrefix(glob, "[^")
	if negated {
		first++
	}
	var low byte // what a "-" would start a range from, or 0
	for i := first; i < len(glob); i++ {
		name, isNamed := globClassName(glob[i:])
		switch {
		case glob[i] == ']' && i > first:
			return matched != negated, i + 1
		case isNamed:
			ranges := globClassRanges(name)
			if ranges == "" {
				return false, len(glob)
			}
			for ; ranges != ""; ranges = ranges[2:] {
				matched = matched || ranges[0] <= c && c <= ranges[1]
			}
			low, i = 0, i+len(name)+3
		case glob[i] == '-' && low != 0 && i+1 < len(glob) && glob[i+1] != ']':
			i++
			if glob[i] == '\\' && i+1 < len(glob) {
				i++
			}
			matched, low = matched || low <= c && c <= glob[i], 0
		default:
			if glob[i] == '\\' && i+1 < len(glob) {
				i++
			}
			matched, low = matched || glob[i] == c, glob[i]
		}
	}
	return false, len(glob)
}

// globClassName reads the "[:alpha:]" that text may start with.
func globClassName(text string) (string, bool) {
	inner, opened := strings.CutPrefix(text, "[:")
	if !opened {
		return "", false
	}
	name, _, closed := strings.Cut(inner, "]")
	name, named := strings.CutSuffix(name, ":")
	return name, closed && named
}

// globClassRanges gives a named class as pairs of first and last bytes, or "" for an unknown name.
func globClassRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x01\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}
