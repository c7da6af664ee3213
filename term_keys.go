// Turning a terminal's bytes into keys.

package main

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

type keyCode int

const (
	keyNone keyCode = iota
	keyText         // a typed character, a whole paste, or the newline of Alt-Enter
	keyEnter
	keyEscape
	keyTab
	keyBackTab
	keyBackspace
	keyDelete
	keyUp
	keyDown
	keyLeft
	keyRight
	keyWordLeft
	keyWordRight
	keyHome
	keyEnd
	keyPageUp
	keyPageDown
	keyEraseToStart
	keyEraseToEnd
	keyEraseWord
	keyInterrupt
	keyEndOfInput
	keySuspend
)

type key struct {
	code keyCode
	text string
}

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

var controlKeys = [...]keyCode{
	'A' - '@': keyHome, 'B' - '@': keyLeft, 'C' - '@': keyInterrupt, 'D' - '@': keyEndOfInput,
	'E' - '@': keyEnd, 'F' - '@': keyRight, 'H' - '@': keyBackspace, 'K' - '@': keyEraseToEnd,
	'N' - '@': keyDown, 'P' - '@': keyUp, 'U' - '@': keyEraseToStart, 'W' - '@': keyEraseWord,
	'Z' - '@': keySuspend, '\t': keyTab, '\n': keyEnter, '\r': keyEnter, 0x7f: keyBackspace,
}

// escapeKey names what follows ESC [ or ESC O.
func escapeKey(sequence string) keyCode {
	switch sequence {
	case "A":
		return keyUp
	case "B":
		return keyDown
	case "C":
		return keyRight
	case "D":
		return keyLeft
	case "1;5C", "1;3C":
		return keyWordRight
	case "1;5D", "1;3D":
		return keyWordLeft
	case "H", "1~", "7~":
		return keyHome
	case "F", "4~", "8~":
		return keyEnd
	case "3~":
		return keyDelete
	case "5~":
		return keyPageUp
	case "6~":
		return keyPageDown
	case "Z":
		return keyBackTab
	}
	return keyNone
}

// decodeKey returns the first key in input and its length, which is 0 while it is incomplete.
func decodeKey(input []byte) (key, int) {
	switch {
	case !utf8.FullRune(input):
		return key{}, 0
	case input[0] == '\x1b':
		return decodeEscape(input)
	case bytes.HasPrefix(input, []byte("\r\n")):
		return key{code: keyEnter}, 2
	}
	r, size := utf8.DecodeRune(input)
	switch {
	case !unicode.IsControl(r):
		return key{keyText, string(r)}, size
	case int(r) < len(controlKeys):
		return key{code: controlKeys[r]}, size
	}
	return key{}, size
}

func decodeEscape(input []byte) (key, int) {
	if pasted, ok := bytes.CutPrefix(input, []byte(pasteStart)); ok {
		pasted, _, ok = bytes.Cut(pasted, []byte(pasteEnd))
		if !ok {
			return key{}, 0
		}
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(pasted))
		return key{keyText, printable(text)}, len(pasteStart) + len(pasted) + len(pasteEnd)
	}
	if len(input) == 1 {
		return key{}, 0
	}
	switch input[1] {
	case '[', 'O':
		for end := 2; end < len(input); end++ {
			if input[end] < ' ' || input[end] >= '@' {
				return key{code: escapeKey(string(input[2 : end+1]))}, end + 1
			}
		}
		return key{}, 0
	case '\x1b':
		return key{code: keyEscape}, 1
	case '\r':
		return key{keyText, "\n"}, 2
	case 'b':
		return key{code: keyWordLeft}, 2
	case 'f':
		return key{code: keyWordRight}, 2
	case 0x7f:
		return key{code: keyEraseWord}, 2
	}
	_, size := utf8.DecodeRune(input[1:])
	return key{}, 1 + size
}
