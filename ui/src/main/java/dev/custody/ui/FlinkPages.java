package dev.custody.ui;

import com.google.common.collect.Maps;
import dev.custody.cleanup.Plans;
import dev.custody.flink.Deployment;
import dev.custody.flink.DeploymentRequest;
import dev.custody.flink.Deployments;
import dev.custody.flink.FlinkScans;
import dev.custody.flink.ScanRequest;
import dev.custody.flink.SetAsides;
import dev.custody.operations.Schedules;
import dev.custody.platform.Paging;
import java.util.Map;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.View;

@Controller
@RequestMapping("/console/flink")
class FlinkPages {

    private static final Paging FEW = new Paging(10, null);
    private static final Paging MANY = new Paging(100, null);

    private final Deployments deployments;
    private final FlinkScans scans;
    private final SetAsides setAsides;
    private final Plans plans;
    private final Schedules schedules;
    private final Forms forms;

    FlinkPages(
            Deployments deployments,
            FlinkScans scans,
            SetAsides setAsides,
            Plans plans,
            Schedules schedules,
            Forms forms) {
        this.deployments = deployments;
        this.scans = scans;
        this.setAsides = setAsides;
        this.plans = plans;
        this.schedules = schedules;
        this.forms = forms;
    }

    @GetMapping
    String list(Paging paging, Model model) {
        model.addAttribute("page", deployments.list(paging));
        return "console/flink";
    }

    @GetMapping("/deployments/{name}")
    String deployment(@PathVariable String name, Model model) {
        Deployment deployment = deployments.get(name);
        model.addAttribute("deployment", deployment)
                .addAttribute("plans", plans.list("flink", name, null, FEW).map(PlanRow::of))
                .addAttribute("setAsides", setAsides.list(deployment, MANY).items())
                .addAttribute("schedules", schedules.list(name, MANY).items())
                .addAttribute("form", forms.fill(deployment));
        return "console/deployment";
    }

    @PostMapping("/deployments")
    View add(@RequestParam String name, @RequestParam Map<String, String> form) {
        Forms.requireUnused("deployment", name, deployments::get);
        deployments.put(name, forms.read(form, DeploymentRequest.class, "name"));
        return pageOf(name);
    }

    @PostMapping("/deployments/{name}")
    View change(@PathVariable String name, @RequestParam Map<String, String> form) {
        deployments.put(deployments.get(name).name(), forms.read(form, DeploymentRequest.class));
        return pageOf(name);
    }

    @PostMapping("/deployments/{name}/removal")
    View remove(@PathVariable String name) {
        deployments.remove(name);
        return SeeOther.page("/flink");
    }

    @PostMapping("/deployments/{name}/scans")
    View scan(@PathVariable String name, @RequestParam MultiValueMap<String, String> fields) {
        // A plan's page sends a field for each job that is ticked.
        Map<String, String> form = Maps.transformValues(fields, values -> String.join("\n", values));
        return SeeOther.operation(scans.start(name, forms.read(form, ScanRequest.class)));
    }

    @PostMapping("/deployments/{name}/set-asides")
    View setAside(@PathVariable String name, @RequestParam Map<String, String> form) {
        setAsides.add(deployments.get(name), forms.read(form, SetAsides.SetAsideRequest.class));
        return pageOf(name);
    }

    @PostMapping("/deployments/{name}/set-asides/{id}/withdrawal")
    View withdraw(@PathVariable String name, @PathVariable long id) {
        setAsides.withdraw(deployments.get(name), id);
        return pageOf(name);
    }

    private static View pageOf(String deployment) {
        return SeeOther.page("/flink/deployments/{name}", deployment);
    }
}
