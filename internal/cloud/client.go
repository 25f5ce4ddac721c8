// Package cloud does all of Slipway's work in AWS. For each resource it finds what is there by its
// tags, compares that with the blueprint, and plans steps that can be run again after any interruption.
package cloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	awsretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/eks-slipway/slipway/blueprint"
)

// Client talks to one account in one region. It is safe for concurrent use.
type Client struct {
	config aws.Config

	autoscaling *autoscaling.Client
	ec2         *ec2.Client
	eks         *eks.Client
	elb         *elb.Client
	elbv2       *elbv2.Client
	events      *eventbridge.Client
	iam         *iam.Client
	kms         *kms.Client
	logs        *cloudwatchlogs.Client
	sqs         *sqs.Client
	ssm         *ssm.Client
	sts         *sts.Client
}

// New returns a client. The configuration's region must be the blueprint's.
func New(cfg aws.Config) *Client {
	cfg.RetryMaxAttempts = 0
	renewing := awsretry.IsErrorRetryableFunc(func(err error) aws.Ternary {
		if !expired(err) {
			return aws.UnknownTernary
		}
		// The next attempt asks the credentials' source again.
		if cache, ok := cfg.Credentials.(*aws.CredentialsCache); ok {
			cache.Invalidate()
		}
		return aws.TrueTernary
	})
	cfg.Retryer = func() aws.Retryer { return newRetryer(renewing) }
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), refusePlaceholders)
	return &Client{
		config:      cfg,
		autoscaling: autoscaling.NewFromConfig(cfg),
		ec2:         ec2.NewFromConfig(cfg),
		eks:         eks.NewFromConfig(cfg),
		elb:         elb.NewFromConfig(cfg),
		elbv2:       elbv2.NewFromConfig(cfg),
		events:      eventbridge.NewFromConfig(cfg),
		iam:         iam.NewFromConfig(cfg),
		kms:         kms.NewFromConfig(cfg),
		logs:        cloudwatchlogs.NewFromConfig(cfg),
		sqs:         sqs.NewFromConfig(cfg),
		ssm:         ssm.NewFromConfig(cfg),
		sts:         sts.NewFromConfig(cfg),
	}
}

// Fenced returns a configuration whose requests are sent only while refusal returns nil.
func Fenced(cfg aws.Config, refusal func() error) aws.Config {
	fence := middleware.DeserializeMiddlewareFunc("SlipwayFence",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			if err := refusal(); err != nil {
				return middleware.DeserializeOutput{}, middleware.Metadata{}, err
			}
			return next.HandleDeserialize(ctx, in)
		})
	// It is the last step before the connection, and so is asked again at each retry.
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), func(stack *middleware.Stack) error { return stack.Deserialize.Add(fence, middleware.After) })
	return cfg
}

// newRetryer outlasts throttling: the SDK's default gives up after three attempts, or sooner
// when many parallel steps have used up its shared quota.
func newRetryer(first ...awsretry.IsErrorRetryable) aws.Retryer {
	return awsretry.NewStandard(func(o *awsretry.StandardOptions) {
		o.MaxAttempts = 14
		o.RateLimiter = ratelimit.None
		o.Retryables = append(first, o.Retryables...)
		o.Backoff = awsretry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			if expired(err) && attempt > 3 {
				return 0, fmt.Errorf("the AWS credentials have expired; renew them and run the same command again: %w", err)
			}
			longest := min(50*time.Millisecond<<attempt, 15*time.Second)
			return longest/2 + rand.N(longest/2+1), nil
		})
	})
}

// atMostOnce repeats a call only if AWS said that it did not run it. It is for creating what has
// neither a unique name nor an idempotency token, where repeating a call whose reply was lost makes two.
func atMostOnce(usual aws.Retryer) aws.Retryer {
	return newRetryer(awsretry.IsErrorRetryableFunc(func(err error) aws.Ternary {
		return aws.BoolTernary((throttled(err) || expired(err)) && usual.IsErrorRetryable(err))
	}))
}

func onceEC2(o *ec2.Options) { o.Retryer = atMostOnce(o.Retryer) }

// Caller is who the credentials stand for.
type Caller struct{ Account, ARN string }

// Caller asks AWS who is calling. Without credentials or a connection it fails within seconds.
func (c *Client) Caller(ctx context.Context) (Caller, error) {
	const advice = "set AWS_PROFILE or AWS_ACCESS_KEY_ID, run aws sso login, or try --sandbox, which needs no account"
	if c.config.Credentials == nil {
		return Caller{}, errors.New("no AWS credentials: " + advice)
	}
	// No deadline here: a credential process may be waiting for a person. The SDK bounds its metadata lookup.
	if _, err := c.config.Credentials.Retrieve(ctx); err != nil {
		// The last place that the SDK looks says nothing to someone who is not on EC2.
		if strings.Contains(err.Error(), "no EC2 IMDS role found") {
			return Caller{}, errors.New("no AWS credentials: " + advice)
		}
		return Caller{}, fmt.Errorf("no AWS credentials: %s (%w)", advice, err)
	}
	ctx, cancel := context.WithTimeout(ctx, 8*time.Second)
	defer cancel()
	out, err := c.sts.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{}, func(o *sts.Options) { o.RetryMaxAttempts = 6 })
	switch {
	case err == nil:
		return Caller{Account: deref(out.Account), ARN: deref(out.Arn)}, nil
	case errorCode(err) == "" || throttled(err):
		return Caller{}, fmt.Errorf("cannot reach AWS in %s: check the network, the region and AWS_ENDPOINT_URL (%w)", c.config.Region, err)
	default:
		return Caller{}, fmt.Errorf("AWS refused the credentials: %s (%w)", advice, err)
	}
}

// Token mints a bearer token for a cluster's API server, without calling AWS.
func (c *Client) Token(ctx context.Context, cluster string) (token string, expires time.Time, err error) {
	signed, err := sts.NewPresignClient(c.sts).PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{},
		sts.WithPresignClientFromClientOptions(sts.WithAPIOptions(
			smithyhttp.SetHeaderValue("x-k8s-aws-id", cluster),
			smithyhttp.SetHeaderValue("X-Amz-Expires", "60"),
		)))
	if err != nil {
		return "", time.Time{}, fmt.Errorf("sign a token for cluster %s: %w", cluster, err)
	}
	// EKS honours a token for 15 minutes, but never longer than the credentials that signed it.
	expires = time.Now().Add(10 * time.Minute)
	if creds, err := c.config.Credentials.Retrieve(ctx); err == nil && creds.CanExpire && creds.Expires.Before(expires) {
		expires = creds.Expires
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL)), expires, nil
}

// Secret reads a whole secret from Parameter Store or Secrets Manager.
func (c *Client) Secret(ctx context.Context, s blueprint.Secret) (string, error) {
	// An ARN is served only in its own region.
	cfg := c.config
	if parsed, err := arn.Parse(cmp.Or(s.SSM, s.SecretsManager)); err == nil {
		cfg.Region = parsed.Region
	}
	if s.SSM != "" {
		out, err := ssm.NewFromConfig(cfg).GetParameter(ctx, &ssm.GetParameterInput{Name: &s.SSM, WithDecryption: new(true)})
		if err != nil {
			return "", fmt.Errorf("read parameter %s: %w", s.SSM, err)
		}
		return deref(out.Parameter.Value), nil
	}
	out, err := secretsmanager.NewFromConfig(cfg).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.SecretsManager})
	if err != nil {
		return "", fmt.Errorf("read secret %s: %w", s.SecretsManager, err)
	}
	if out.SecretString == nil {
		return string(out.SecretBinary), nil
	}
	return *out.SecretString, nil
}

// The whole host must match, or a registry with a like name would be sent the password.
var ecrHost = regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.` +
	`(?:amazonaws\.com(?:\.cn)?|amazonaws\.eu|on\.aws|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)$`)

// RegistryLogin returns a login for a private ECR registry. For any other host ok is false.
func (c *Client) RegistryLogin(ctx context.Context, host string) (user, password string, ok bool, err error) {
	match := ecrHost.FindStringSubmatch(host)
	if match == nil {
		return "", "", false, nil
	}
	cfg := c.config
	cfg.Region = match[1]
	out, err := ecr.NewFromConfig(cfg).GetAuthorizationToken(ctx, &ecr.GetAuthorizationTokenInput{})
	if err != nil {
		return "", "", false, fmt.Errorf("log in to %s: %w", host, err)
	}
	for _, data := range out.AuthorizationData {
		if login, err := base64.StdEncoding.DecodeString(deref(data.AuthorizationToken)); err == nil {
			if user, password, ok := strings.Cut(string(login), ":"); ok {
				return user, password, true, nil
			}
		}
	}
	return "", "", false, fmt.Errorf("log in to %s: ECR returned no usable token", host)
}
