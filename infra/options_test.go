package infra_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"

	"github.com/belfry/belfry/infra"
)

func everyOption(stack awscdk.Stack) infra.Props {
	return infra.Props{
		Architecture: infra.AMD64,
		MemoryMB:     1024,
		Timeout:      30 * time.Minute,
		Concurrency:  50,
		Environment: map[string]string{
			"QUEUES": `{"name":"mail"},{"name":"bulk","batch":100},{"name":"burst","batch":10}`,
			"REGION": *stack.Region(),
		},
		VPC: awsec2.Vpc_FromVpcAttributes(stack, new("VPC"), &awsec2.VpcAttributes{
			VpcId: new("vpc-0123abcd"), AvailabilityZones: &[]*string{new("eu-west-1a")},
			PrivateSubnetIds: &[]*string{new("subnet-0123abcd")}, PrivateSubnetRouteTableIds: &[]*string{new("rtb-0123abcd")},
		}),
		SecurityGroups: []awsec2.ISecurityGroup{awsec2.SecurityGroup_FromSecurityGroupId(stack, new("Jobs"), new("sg-0123abcd"), nil)},
		Queues:         []infra.Queue{{Name: "mail", Concurrency: 2}, {Name: "burst", MinPollers: 5, MaxPollers: 500}},
		Allowed:        []string{"arn:" + *stack.Partition() + ":sqs:" + *stack.Region() + ":" + *stack.Account() + ":mail"},
		WarmThroughput: &awsdynamodb.WarmThroughput{ReadUnitsPerSecond: new(20000.0), WriteUnitsPerSecond: new(30000.0)},
		LogRetention:   awslogs.RetentionDays_ONE_WEEK,
		LateAfter:      5 * time.Second,
	}
}

func TestOptions(t *testing.T) {
	stack := newStack(t, "Shop")
	add(t, stack, everyOption(stack))
	tpl := read(stack)

	t.Run("worker", func(t *testing.T) {
		tpl.want(t, map[string]string{
			"Worker.Architectures":                    `["x86_64"]`,
			"Worker.MemorySize":                       "1024",
			"Worker.Timeout":                          "1800",
			"Worker.Environment.Variables.REGION":     "<AWS::Region>",
			"Worker.VpcConfig":                        `{"SecurityGroupIds":["sg-0123abcd"],"SubnetIds":["subnet-0123abcd"]}`,
			"WorkerRole.ManagedPolicyArns":            `["arn:<AWS::Partition>:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"]`,
			"WorkerLogs.RetentionInDays":              "7",
			"LatenessAlarm.Threshold":                 "5000",
			"Dispatcher.Architectures":                `["x86_64"]`,
			"Dispatcher.VpcConfig":                    "null",
			"Dispatcher.Environment.Variables.REGION": "null",
		})
	})
	t.Run("queues", func(t *testing.T) {
		for _, q := range []struct{ id, batch, window, scaling, pollers string }{
			{"Queue", "1", "null", `{"MaximumConcurrency":50}`, "null"},
			{"Queuemail", "1", "null", `{"MaximumConcurrency":2}`, "null"},
			{"Queuebulk", "100", "1", `{"MaximumConcurrency":50}`, "null"},
			{"Queueburst", "10", "null", "null", `{"MaximumPollers":500,"MinimumPollers":5}`},
		} {
			mapping := q.id + "Mapping."
			tpl.want(t, map[string]string{
				mapping + "EventSourceArn": "<" + q.id + ".Arn>", mapping + "FunctionResponseTypes": `["ReportBatchItemFailures"]`,
				mapping + "BatchSize": q.batch, mapping + "MaximumBatchingWindowInSeconds": q.window,
				mapping + "ScalingConfig": q.scaling, mapping + "ProvisionedPollerConfig": q.pollers,
				q.id + ".VisibilityTimeout": "1830", q.id + ".RedrivePolicy.deadLetterTargetArn": "<DeadLetters.Arn>",
			})
			for _, policy := range []string{"WorkerRoleDefaultPolicy", "DispatcherRoleDefaultPolicy", "Operators", "Producers"} {
				wantPart(t, text(tpl.grants(policy)), "Allow sqs:SendMessage <"+q.id+".Arn>")
			}
		}
		wantPart(t, text(tpl.at("Outputs.BelfryConfig.Value")), `{"bulk":"<Queuebulk>","burst":"<Queueburst>","default":"<Queue>","mail":"<Queuemail>"}`)
	})
	t.Run("warm throughput", func(t *testing.T) {
		const warm = `{"ReadUnitsPerSecond":20000,"WriteUnitsPerSecond":30000}`
		tpl.want(t, map[string]string{"Table.WarmThroughput": warm})
		if n := strings.Count(text(tpl.property("Table.GlobalSecondaryIndexes")), warm); n != 3 {
			t.Errorf("%d indexes are warm, want 3", n)
		}
	})
}

func TestBadPropsAreRefused(t *testing.T) {
	t.Setenv("QUEUES", `{"name":"bulk","batch":10}`)
	queue := func(q infra.Queue) infra.Props { return infra.Props{Queues: []infra.Queue{q}} }
	for want, props := range map[string]infra.Props{
		`architecture "amd64" is unknown`:      {Architecture: "amd64"},
		"timeout 31m0s":                        {Timeout: 31 * time.Minute},
		"timeout 300ns":                        {Timeout: 300},
		"memory of 64 MB":                      {MemoryMB: 64},
		"LateAfter is -1s":                     {LateAfter: -time.Second},
		"without a VPC":                        {Subnets: &awsec2.SubnetSelection{}},
		"sets BELFRY_CONFIG itself":            {Environment: map[string]string{"BELFRY_CONFIG": "{}"}},
		"Lambda allows 4096":                   {Environment: map[string]string{"BIG": strings.Repeat("x", 4000)}},
		`ARN "arn:aws:sqs:eu-west-1:1:*"`:      {Allowed: []string{"arn:aws:sqs:eu-west-1:1:*"}},
		`ARN "arn:aws:s3:::bucket"`:            {Allowed: []string{"arn:aws:s3:::bucket"}},
		`ARN "mail"`:                           {Allowed: []string{"mail"}},
		"concurrency 1 is outside":             {Concurrency: 1},
		`the queues are ["default" "bulk"]`:    queue(infra.Queue{Name: "blk"}),
		`queue "default": it never batches`:    queue(infra.Queue{Name: "default", Batch: 10}),
		"batch 101 is outside":                 queue(infra.Queue{Name: "bulk", Batch: 101}),
		"pollers or a concurrency, not both":   queue(infra.Queue{Name: "bulk", Concurrency: 5, MinPollers: 2, MaxPollers: 5}),
		"1 to 5 pollers":                       queue(infra.Queue{Name: "bulk", MinPollers: 1, MaxPollers: 5}),
		"201 to 500 pollers":                   queue(infra.Queue{Name: "bulk", MinPollers: 201, MaxPollers: 500}),
		"5 to 0 pollers; set MinPollers from ": queue(infra.Queue{Name: "bulk", MinPollers: 5}),
	} {
		props.Main = standIn
		wantRefusal(t, newStack(t, "Shop"), props, want)
	}
}

func TestOneBelfryPerStack(t *testing.T) {
	stack := newStack(t, "Shop")
	add(t, stack, infra.Props{})
	wantRefusal(t, stack, infra.Props{Main: standIn}, `stack "Shop" already holds a Belfry`)
}

func wantRefusal(t *testing.T, stack awscdk.Stack, props infra.Props, want string) {
	t.Helper()
	if _, err := infra.New(stack, "Refused", props); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("New = %v, want an error with %q", err, want)
	}
}
