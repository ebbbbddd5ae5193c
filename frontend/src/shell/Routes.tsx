import { Compass } from "lucide-react";
import { Component, lazy, type ReactNode, Suspense } from "react";
import { Route, Switch, useLocation } from "wouter";
import { ButtonLink } from "@/ui/Button";
import { Empty, Failure, Loading } from "@/ui/States";
import { Home } from "@/views/chat/Home";
import type { Kind } from "./addresses";
import { Page } from "./Page";

const SessionView = lazy(() => import("@/views/chat/SessionView"));
const Inbox = lazy(() => import("@/views/review/Inbox"));
const Review = lazy(() => import("@/views/review/Review"));
const Catalogue = lazy(() => import("@/views/components/Catalogue"));
const ComponentView = lazy(() => import("@/views/components/ComponentView"));
const Activity = lazy(() => import("@/views/activity/Activity"));
const TaskView = lazy(() => import("@/views/activity/TaskView"));
const Memory = lazy(() => import("@/views/memory/Memory"));
const Settings = lazy(() => import("@/views/settings/Settings"));
const Docs = lazy(() => import("@/views/docs/Docs"));

export function Routes() {
  const [path] = useLocation();
  return (
    <Boundary path={path}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={Home} />
          <Route path="/chat/:id">{({ id }) => <SessionView key={id} sessionId={id} />}</Route>
          <Route path="/review" component={Inbox} />
          <Route path="/review/:kind/:name/:digest/:tab?">
            {({ kind, name, digest, tab }) => (
              <Review key={digest} id={{ kind: kind as Kind, name, digest }} tab={tab} />
            )}
          </Route>
          <Route path="/components/:kind?">{({ kind }) => <Catalogue kind={kind} />}</Route>
          <Route path="/components/:kind/:name/:tab?">
            {({ kind, name, tab }) => (
              <ComponentView
                key={`${kind}/${name}`}
                id={{ kind: kind as Kind, name: decodeURIComponent(name) }}
                tab={tab}
              />
            )}
          </Route>
          <Route path="/activity" component={Activity} />
          <Route path="/activity/:id">{({ id }) => <TaskView key={id} taskId={id} />}</Route>
          <Route path="/memory" component={Memory} />
          <Route path="/settings/:tab?">{({ tab }) => <Settings tab={tab} />}</Route>
          <Route path="/docs/*?" component={Docs} />
          <Route>
            <Page title="Not found">
              <Empty
                icon={Compass}
                title="There is no such page"
                action={<ButtonLink href="/">Start a session</ButtonLink>}
              >
                Check the address, or choose a view from the navigation.
              </Empty>
            </Page>
          </Route>
        </Switch>
      </Suspense>
    </Boundary>
  );
}

/** Keeps the navigation alive when a view throws, or its code is gone after an upgrade of the server. */
class Boundary extends Component<{ path: string; children: ReactNode }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate(before: { path: string }) {
    if (this.state.error && before.path !== this.props.path) this.setState({ error: null });
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="Error">
        <Failure error={this.state.error} retry={() => location.reload()} />
      </Page>
    );
  }
}
