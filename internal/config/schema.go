package config

import _ "embed"

// Schema is the JSON Schema of the pipeline file, for editors. It has exactly the keys that Parse reads.
//
//go:embed schema.json
var Schema string
