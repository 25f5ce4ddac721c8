package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/eks-slipway/slipway/diag"
)

// checkAdmins holds the caller of a first run, and the cluster's entries, against the list of admins.
func (p *planner) checkAdmins(ctx context.Context) {
	if len(p.b.Cluster.Admins) == 0 {
		return
	}
	if (p.cluster == nil || p.cluster.leaving) && !p.callerIsAdmin() {
		p.fail(diag.Conflict, in("admins"), p.listingAdvice(ctx),
			"%s is not among the admins, so it could not install anything in the cluster that it would create", p.caller.ARN)
	}
	wanted, creator := p.wantedAccess(), p.creator()
	for _, l := range p.children.entries {
		if ownerlessAdmin(l) && l != creator && !wanted[l.id].Admin {
			p.warn(diag.NotOwned, in("admins"), "add it to cluster.admins, or remove it with aws eks delete-access-entry",
				"%s is not among the admins, and has full access through an entry that Slipway did not make", l.id)
		}
	}
}

// listingAdvice gives the line that would put the caller among the admins.
func (p *planner) listingAdvice(ctx context.Context) string {
	const advice = "run up as one of them"
	principal := p.caller.ARN
	if p.caller.role() != "" {
		principal = p.callerRoleARN(ctx)
	} else if !strings.Contains(principal, ":user/") {
		return advice + ": only an IAM role or user can be listed"
	}
	return fmt.Sprintf("%s, or add this line to cluster.admins: - %s", advice, principal)
}

// callerRoleARN looks up the role of the caller's session. EKS wants its path, which the roles of IAM Identity Center all have.
func (p *planner) callerRoleARN(ctx context.Context) string {
	roles, err := p.listRoles(ctx)
	i := slices.IndexFunc(roles, func(role iamtypes.Role) bool { return p.caller.is(aws.ToString(role.Arn)) })
	if !p.ok(err) || i < 0 {
		return p.caller.rolePrefix() + p.caller.role()
	}
	return *roles[i].Arn
}
