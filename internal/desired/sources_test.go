package desired

import (
	"testing"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/sandbox/aws/awstest"
)

// Only the stand-in account is called: the registries here are names to choose a login for.
func TestOnlyPrivateECRGetsALoginFromAWS(t *testing.T) {
	account := awstest.Start(t)
	b, err := blueprint.Parse(t.Context(), "slipway.yaml", []byte("{apiVersion: slipway.dev/v1, kind: Blueprint, name: shop, cluster: {existing: true, region: eu-west-1}}"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(t.Context(), b, Options{})
	if err != nil {
		t.Fatal(err)
	}
	s.Cloud = cloud.New(account.Config("eu-west-1"))
	for _, repository := range []string{
		"oci://public.ecr.aws/karpenter",
		"oci://111122223333.dkr.ecr.us-west-2.amazonaws.com.example.test/charts",
		"oci://example.test/111122223333.dkr.ecr.us-west-2.amazonaws.com",
		"https://111122223333.dkr.ecr.us-west-2.amazonaws.com/charts",
	} {
		if user, password, err := s.Renderer.Store.Login(t.Context(), repository); user+password != "" || err != nil {
			t.Errorf("%s gets the login of %q: %v", repository, user, err)
		}
	}
	user, password, err := s.Renderer.Store.Login(t.Context(), "oci://111122223333.dkr.ecr.us-west-2.amazonaws.com/charts")
	if user != "AWS" || password == "" || err != nil {
		t.Fatalf("private ECR gets the login of %q: %v", user, err)
	}
	if s.Masker.Text(password) == password {
		t.Error("the password is not masked")
	}
	if calls := account.Calls(); len(calls) != 1 || calls[0].Action != "ecr:GetAuthorizationToken" || calls[0].Region != "us-west-2" {
		t.Errorf("want one call for a token, in the registry's region; got %+v", calls)
	}
}
