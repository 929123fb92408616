// Package readers holds Keelson's formats and outputs to the programs that really read them, on generated values:
// a shell, Node.js, python-dotenv, kubectl, PyYAML, Python's json and tomllib, and Java's two readers of properties.
package readers
