import { Compass } from "lucide-react";
import { Component, type ReactNode, Suspense } from "react";
import { Route, Switch, useLocation } from "wouter";
import { ButtonLink } from "@/ui/Button";
import { Empty, Failure, Loading } from "@/ui/States";
import { routes } from "./discovery";
import { Page } from "./Page";

export function Routes() {
  const [path] = useLocation();
  return (
    <Boundary path={path}>
      <Suspense fallback={<Loading />}>
        <Switch>
          {routes.map(({ path, render }) => (
            <Route key={path} path={path}>
              {render}
            </Route>
          ))}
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
