//go:build image

package main

// The image has no system authorities, and an S3 endpoint needs them.
import _ "golang.org/x/crypto/x509roots/fallback"
