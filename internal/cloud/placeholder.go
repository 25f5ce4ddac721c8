package cloud

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/smithy-go/middleware"
)

// Well-formed placeholders for what is unknown until the cluster exists. AWS is never sent the last three.
const (
	PlaceholderAccount = "000000000000"
	PlaceholderVPC     = "vpc-00000000000000000"
	PlaceholderServer  = "https://00000000000000000000000000000000.eks.invalid"
	PlaceholderIssuer  = "https://oidc.eks.invalid/id/00000000000000000000000000000000"
)

const (
	placeholderRange  = "(part of the VPC's new range)"
	placeholderPrefix = "(new "
)

// placeholderID is what a plan shows for the id of a resource that does not exist yet.
func placeholderID(key string) string { return placeholderPrefix + key + ")" }

var (
	errPlaceholder = errors.New("a placeholder must not be sent to AWS")

	readOperation = regexp.MustCompile(`^(Describe|Get|List)`)
	// newID matches a field that is a placeholderID, or a list of ids with one among them.
	newID = regexp.MustCompile(`^(?:[\w-]+,)*\(new ([^)]+)\)(?:,|$)`)
	// freeText matches the paths of fields that take no id, and may be anything that the user wrote.
	freeText = regexp.MustCompile(`\.(Tags|Labels|Oidc|UserData)\b`)
)

// refusePlaceholders guards every write, so that a step which runs too early fails before AWS hears of it.
func refusePlaceholders(stack *middleware.Stack) error {
	if readOperation.MatchString(stack.ID()) {
		return nil
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("SlipwayPlaceholders",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (out middleware.InitializeOutput, meta middleware.Metadata, _ error) {
			var input any
			_ = json.Unmarshal([]byte(compactJSON(in.Parameters)), &input) // It is our own JSON.
			fields := map[string]leaf{}
			flatten(fields, "", input, false)
			for path, field := range fields {
				if resource := placeholderFor(path, field.shown); resource != "" {
					return out, meta, fmt.Errorf("%w: %s holds one for %s", errPlaceholder, path[1:], resource)
				}
			}
			return next.HandleInitialize(ctx, in)
		}), middleware.After)
}

// placeholderFor names what a field of a request holds a placeholder for, or returns "".
func placeholderFor(path, text string) string {
	if strings.HasSuffix(path, ".UserData") {
		script, _ := base64.StdEncoding.DecodeString(text)
		text = string(script)
	}
	switch id := newID.FindStringSubmatch(text); {
	case strings.Contains(text, PlaceholderVPC):
		return "the cluster's VPC"
	case strings.Contains(text, PlaceholderServer):
		return "the cluster's endpoint"
	case strings.Contains(text, PlaceholderIssuer):
		return "the cluster's OIDC issuer"
	case freeText.MatchString(path):
	case text == placeholderRange:
		return "the VPC's IPv6 range"
	case id != nil:
		return id[1]
	}
	return ""
}
